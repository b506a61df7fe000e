# Swing a cart's pole up and keep it there.
# It fits 0.8 to 1.2 kg in all, a pole near 0.5 m, and end stops at 1 m either side.
/**:
  ros__parameters:
    period: 0.05
    episode_steps: 120
    steps: 2400
    discount: 0.98

    signals:  # the slider is 0 mid-rail, and the hinge 0 hanging down
      x: {topic: /joint_states, joint: slider, field: position}
      v: {topic: /joint_states, joint: slider, field: velocity}
      theta: {topic: /joint_states, joint: hinge, field: position}
      omega: {topic: /joint_states, joint: hinge, field: velocity}
    state:
      x: {low: -1.0, high: 1.0}
      v: {low: -4.0, high: 4.0}
      theta: {angle: true}
      omega: {low: -20.0, high: 20.0}
    actions:
      force: {low: -10.0, high: 10.0}
    command:
      topic: /effort_controller/commands
      kind: effort

    reward: (1 - cos(theta)) / 2 * (1 - 0.5 * x**2) - 0.001 * omega**2
    guard:  # where the cart would come to rest, braking at 5 m/s^2 after 0.07 s
      when: abs(x + 0.07 * v + v * abs(v) / 10) > 0.8
      command: ["-12 * v - 60 * (x - clip(x, -0.8, 0.8))"]  # the spring holds a pole's tug
      until: held(v * sign(x) < 0.3 and abs(v) < 1, 0.1)
      # Let go, it coasts for 10 s, and a swinging pole drags it on: would it stay on the rail?
      still: held(abs(x) + 10 * abs(v) + 1.25 * abs(omega) < 0.85 and abs(v) < 0.06, 0.03)
      stop_timeout: 20.0
    stop_when:
      end_of_rail: abs(x) > 0.95
    failure_reward: "-10"
    rest: abs(x) < 0.8 and abs(theta) < 0.5
    reset:  # a spring and a damper on the cart calm the pole too, whichever way its angle counts
      command: ["-12 * x - 4 * v - 30 * (x - clip(x, -0.5, 0.5))"]
      until: abs(x) < 0.2 and abs(v) < 0.4 and (held(abs(theta) < 0.3, 0.5) or time > 8)
      timeout: 30.0

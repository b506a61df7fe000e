# Swing a pendulum up and keep it there. It fits any whose weight gives 2 to 3.5 N m.
/**:
  ros__parameters:
    period: 0.05
    episode_steps: 160
    steps: 2400
    discount: 0.98

    signals:  # an angle of 0 hangs down
      theta: {topic: /joint_states, joint: pendulum, field: position}
      omega: {topic: /joint_states, joint: pendulum, field: velocity}
    state:
      theta: {angle: true}
      omega: {low: -12.0, high: 12.0}
    actions:
      torque: {low: -1.5, high: 1.5}
    command:
      topic: /effort_controller/commands
      kind: effort

    reward: (1 - cos(theta)) / 2 - 0.002 * omega**2 - 0.01 * torque**2
    failure: abs(omega) > 16
    stop_when:
      overspeed: abs(omega) > 25
    failure_reward: "-20"
    rest: abs(theta) < 0.5
    reset:
      command: ["-0.8 * omega - 0.3 * theta"]
      until: held(abs(theta) < 0.25 and abs(omega) < 0.6, 0.1)
      timeout: 20.0

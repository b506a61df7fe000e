# Swing a desk-top Furuta pendulum up and keep it there.
# It fits a link near 0.13 m on an arm near 0.085 m that stops at 2 rad either side.
/**:
  ros__parameters:
    period: 0.02
    episode_steps: 300
    steps: 6000
    discount: 0.99

    signals:  # the arm is 0 mid-way, and the pendulum 0 hanging down
      arm: {topic: /joint_states, joint: arm, field: position}
      arm_speed: {topic: /joint_states, joint: arm, field: velocity}
      theta: {topic: /joint_states, joint: pendulum, field: position}
      omega: {topic: /joint_states, joint: pendulum, field: velocity}
    state:
      arm: {low: -2.0, high: 2.0}
      arm_speed: {low: -15.0, high: 15.0}
      theta: {angle: true}
      omega: {low: -30.0, high: 30.0}
    actions:
      torque: {low: -0.02, high: 0.02}
    command:
      topic: /effort_controller/commands
      kind: effort

    reward: (1 - cos(theta)) / 2 * (1 - 0.15 * arm**2) - 0.0003 * omega**2
    guard:  # where the arm would come to rest, braking at 35 rad/s^2 after 0.03 s
      when: abs(arm + 0.03 * arm_speed + arm_speed * abs(arm_speed) / 70) > 1.7
      command: ["-0.008 * arm_speed"]
      until: held(arm_speed * sign(arm) < 1 and abs(arm_speed) < 4, 0.05)
      still: held(abs(arm_speed) < 0.4 and abs(omega) < 2, 0.01)
    stop_when:
      end_of_travel: abs(arm) > 1.95
    failure_reward: "-20"
    rest: abs(arm) < 1.7 and abs(theta) < 0.5
    reset:
      command: ["-0.015 * arm - 0.003 * arm_speed"]
      until: abs(arm) < 0.3 and abs(arm_speed) < 1 and (held(abs(theta) < 0.3, 0.3) or time > 8)
      timeout: 30.0

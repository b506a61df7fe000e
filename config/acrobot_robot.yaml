# Swing an acrobot's tip 0.25 m above its pivot. The links are 0.2 m and 0.3 m long.
/**:
  ros__parameters:
    period: 0.05
    episode_steps: 300
    steps: 1200
    discount: 0.99

    signals:  # the shoulder is 0 hanging down, and the elbow 0 in line with it
      theta1: {topic: /joint_states, joint: shoulder, field: position}
      theta2: {topic: /joint_states, joint: elbow, field: position}
      omega1: {topic: /joint_states, joint: shoulder, field: velocity}
      omega2: {topic: /joint_states, joint: elbow, field: velocity}
    define:
      height: -0.2 * cos(theta1) - 0.3 * cos(theta1 + theta2)
    state:
      theta1: {angle: true}
      theta2: {angle: true}
      omega1: {low: -20.0, high: 20.0}
      omega2: {low: -20.0, high: 20.0}
    actions:
      torque: {low: -1.5, high: 1.5}  # at the elbow
    command:
      topic: /effort_controller/commands
      kind: effort

    reward: height - 0.5
    goal: height > 0.25
    failure: max(abs(omega1), abs(omega2)) > 20
    failure_reward: "-120"
    stop_when:
      overspeed: max(abs(omega1), abs(omega2)) > 35
    rest: abs(theta1) < 0.5 and abs(theta2) < 0.5
    reset:
      command: ["-0.2 * omega2"]
      until: held(height < -0.47 and abs(omega1) + abs(omega2) < 1.5, 0.2)
      timeout: 30.0

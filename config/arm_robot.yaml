# Bring the tool of a six-joint arm to a random point. `nsl init` writes such a file for your own.
/**:
  ros__parameters:
    period: 0.05
    episode_steps: 80
    steps: 2400
    discount: 0.95
    mock: {model: models/arm.urdf}

    joints:  # each gets its signals, an action, hard limits, a guard before them, and a way home
      names: [waist, shoulder, elbow, forearm_roll, wrist_pitch, wrist_roll]
      low: [-1.4, -1.2, -0.1, -1.4, -0.9, -1.4]
      high: [1.4, 1.4, 2.5, 1.4, 1.9, 1.4]
      home: [0.0, 0.1, 1.3, 0.0, 0.5, 0.0]
      max_speed: [1.0]
    command: {topic: /forward_velocity_controller/commands, kind: velocity}

    links: {tip: tool}  # gives tip_x, tip_y and tip_z
    target: {link: tool, spread: 0.5, topic: /clicked_point}  # gives target_x, target_y and target_z
    state:  # after the joints' positions
      to_x: {formula: target_x - tip_x, low: -0.6, high: 0.6}
      to_y: {formula: target_y - tip_y, low: -0.6, high: 0.6}
      to_z: {formula: target_z - tip_z, low: -0.6, high: 0.6}
    reward: -hypot(to_x, to_y, to_z)
    goal: hypot(to_x, to_y, to_z) < 0.019
    guard: {when: near_limit or tip_z < 0.04}
    failure_reward: "-30"

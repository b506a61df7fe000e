# Bring an arm's tip to a random point. Lengths are in m, from the model's root; angles in rad.
# Nothing here knows of obstacles, or of the arm hitting itself: narrow the limits to suit.
/**:
  ros__parameters:
    period: 0.05
    episode_steps: 80
    steps: 2400
    discount: 0.95
    mock: {model: models/arm.urdf}

    joints:  # in the controller's order. Each gets signals, an action, limits, a guard and a reset
      names: [waist, shoulder, elbow, forearm_roll, wrist_pitch, wrist_roll]
      low: [-1.4, -1.0, -0.4, -1.4, -1.4, -1.4]
      high: [1.4, 1.786, 2.4, 1.4, 1.4, 1.4]
      home: [0.0, 0.4, 1.0, 0.0, 0.0, 0.0]
      max_speed: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    command: {topic: /forward_velocity_controller/commands, kind: velocity}

    links:
      tip: {name: tool}  # gives tip_x, tip_y and tip_z
    target:  # gives target_x, target_y and target_z: where a random pose puts the tip
      link: tip
      spread: [0.6, 0.27, 0.54, 0.6, 0.6, 0.6]  # of the way from home to each limit
      topic: /clicked_point  # gives the target instead, once the policy is deployed
    state:  # the learner sees these after the joints
      to_x: {formula: target_x - tip_x, low: -0.72, high: 0.72}
      to_y: {formula: target_y - tip_y, low: -0.72, high: 0.72}
      to_z: {formula: target_z - tip_z, low: -0.72, high: 0.72}

    reward: -hypot(to_x, to_y, to_z)
    goal: hypot(to_x, to_y, to_z) < 0.0179  # 2.5% of its reach
    guard: {when: near_limit or tip_z < 0.057}  # above the table
    failure_reward: "-28.7"

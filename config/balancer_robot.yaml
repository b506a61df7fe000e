# Drive a balancing robot to a random place. It cannot stand by itself, so a PID starts it off.
/**:
  ros__parameters:
    period: 0.04
    episode_steps: 125
    steps: 2500
    discount: 0.98
    mock: {model: models/balancer.urdf}

    signals:  # the pitch is 0 upright, and grows as it leans forward
      x: {topic: /joint_states, joint: travel, field: position}
      v: {topic: /joint_states, joint: travel, field: velocity}
      tilt: {topic: /joint_states, joint: pitch, field: position}
      spin: {topic: /joint_states, joint: pitch, field: velocity}
    draw:  # 0.3 to 0.5 m away, and toward the middle
      target: x - sign(x + uniform(-0.1, 0.1)) * uniform(0.3, 0.5)
    state:
      error: {formula: x - target, low: -1.5, high: 1.5}
      v: {low: -2.0, high: 2.0}
      tilt: {low: -0.5, high: 0.5}
      spin: {low: -4.0, high: 4.0}
    actions:
      force: {low: -12.0, high: 12.0}
    command: {topic: /effort_controller/commands, kind: effort, joints: [travel]}

    reward: -error**2 - 0.5 * tilt**2 - 0.0002 * force**2
    failure: abs(tilt) > 0.5 or abs(error) > 1.5
    failure_reward: "-50"
    stop_when:
      fallen: abs(tilt) > 0.8

    baseline:  # it stands, but it is slow to arrive and overshoots
      command: ["40 * tilt + 5 * spin + 0.8 * error + 0.8 * v + 0.2 * integral(error, 1)"]

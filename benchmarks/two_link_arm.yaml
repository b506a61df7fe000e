# Two links on velocity servos. The learner sees the goal itself, and not the way to it.
/**:
  ros__parameters:
    period: 0.05
    episode_steps: 80
    steps: 2400
    mock: {model: two_link_arm.urdf, start: [0.0, 0.8]}
    signals:
      q1: {joint: shoulder}
      q2: {joint: elbow}
      w1: {joint: shoulder, field: velocity}
      w2: {joint: elbow, field: velocity}
    draw:
      a1: uniform(-1.2, 1.2)
      a2: uniform(0.3, 1.5)
      gx: 0.3 * cos(a1) + 0.25 * cos(a1 + a2)
      gz: 0.3 * sin(a1) + 0.25 * sin(a1 + a2)
    define:
      dist: hypot(0.3 * cos(q1) + 0.25 * cos(q1 + q2) - gx, 0.3 * sin(q1) + 0.25 * sin(q1 + q2) - gz)
    state:
      q1: {low: -2.0, high: 2.0}
      q2: {low: -2.0, high: 2.0}
      w1: {low: -2.0, high: 2.0}
      w2: {low: -2.0, high: 2.0}
      gx: {low: -0.6, high: 0.6}
      gz: {low: -0.6, high: 0.6}
    actions:
      shoulder: {low: -1.5, high: 1.5}
      elbow: {low: -1.5, high: 1.5}
    command: {topic: /forward_controller/commands, kind: velocity, joints: [shoulder, elbow]}
    reward: -dist
    goal: dist < 0.03
    stop_when:
      joint_limit: max(abs(q1), abs(q2)) > 1.95
    failure_reward: "-100"
    reset:
      command: [-3 * q1, -3 * (q2 - 0.8)]
      until: abs(q1) < 0.2 and abs(q2 - 0.8) < 0.2

# Two position servos. The actions' keys are sorted, which is not the controller's order.
/**:
  ros__parameters:
    period: 0.05
    episode_steps: 30
    signals:
      q1: {topic: joints, joint: shoulder}
      q2: {topic: joints, joint: elbow}
      w1: {topic: joints, joint: shoulder, field: velocity}
      w2: {topic: joints, joint: elbow, field: velocity}
    state:
      q1: {low: -2.0, high: 2.0}
      q2: {low: -2.0, high: 2.0}
    actions:
      elbow: {low: -1.7, high: -0.1, position: q2, max_rate: 0.5}
      shoulder: {low: 0.1, high: 1.7, position: q1, max_rate: 1.0}
    command: {topic: commands, kind: position, joints: [shoulder, elbow]}
    reward: -abs(q1 - 1) - abs(q2 + 1)

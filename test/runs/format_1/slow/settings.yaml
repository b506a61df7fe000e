/**:
  ros__parameters:
    period: 0.05
    episode_steps: 160
    discount: 0.98
    episodic: true
    signals.theta.topic: "/joint_states"
    signals.theta.joint: "pendulum"
    signals.theta.type: ""
    signals.theta.field: "position"
    signals.theta.take: "value"
    signals.theta.differentiate: false
    signals.theta.angle: false
    signals.theta.use_stamp: true
    signals.omega.topic: "/joint_states"
    signals.omega.joint: "pendulum"
    signals.omega.type: ""
    signals.omega.field: "velocity"
    signals.omega.take: "value"
    signals.omega.differentiate: false
    signals.omega.angle: false
    signals.omega.use_stamp: true
    state.theta.formula: ""
    state.theta.angle: true
    state.omega.formula: ""
    state.omega.angle: false
    state.omega.low: -12.0
    state.omega.high: 12.0
    actions.torque.low: -1.5
    actions.torque.high: 1.5
    actions.torque.values: [-1.0, 1.0]
    actions.torque.max_rate: 4.0
    actions.torque.position: ""
    actions.torque.field: ""
    command.topic: "/effort_controller/commands"
    command.kind: "effort"
    command.frame: "base_link"
    reward: "(1 - cos(theta)) / 2 - 0.002 * omega**2 - 0.01 * torque**2"
    goal: ""
    goal_reward: ""
    failure: "abs(omega) > 16"
    failure_reward: "-20"
    stop_when.overspeed: "abs(omega) > 25"
    rest: "abs(theta) < 0.5"
    reset.command: ["-0.8 * omega - 0.3 * theta"]
    reset.until: "held(abs(theta) < 0.25 and abs(omega) < 0.6, 0.1)"
    reset.timeout: 20.0
    reset.manual: false
    reset.service: ""
    reset.service_type: "std_srvs/srv/Empty"
    reset.wait: 0.0
    guard.when: ""
    guard.until: ""
    guard.timeout: 1.0
    guard.strikes: 3
    guard.still: ""
    guard.stop_timeout: 5.0
    safety.timeout: 0.08
    safety.missed_answers: 10
    safety.clock_timeout: 0.5
    mock.enabled: false
    mock.rig: ""
    mock.mass: 1.0
    mock.friction: 1.0
    mock.noise: 1.0
    jog_power: 0.3
    plant: ""
    lock_step: true
    speed: 1.0
    seed: 0
    use_sim_time: false
    learner: "nsl"
    steps: 25
    from: ""
    frozen: false
    learning: true
    sarsa.temperature: 1.0
    sarsa.step_size: 0.2
    sarsa.centres: [3]
    sarsa.width: 0.6005612043932249
    sarsa.restart_after: 0
    planner.effort: 1.0
    planner.curiosity: 1.0
    planner.look_ahead: 4
    planner.memory: 6000

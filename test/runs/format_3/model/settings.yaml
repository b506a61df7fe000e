/**:
  ros__parameters:
    period: 0.05
    episode_steps: 20
    episodic: true
    joints.topic: "/joint_states"
    target.link: ""
    target.spread: [0.5]
    target.topic: "/clicked_point"
    target.names: ["target_x", "target_y", "target_z"]
    target.frame: "world"
    target.low: [0.25, -0.245, 0.235]
    target.high: [0.49, 0.248, 0.69]
    signals.waist.topic: "/joint_states"
    signals.waist.joint: "waist"
    signals.waist.type: ""
    signals.waist.field: "position"
    signals.waist.take: "value"
    signals.waist.differentiate: false
    signals.waist.angle: false
    signals.waist.trusted: false
    signals.waist.use_stamp: true
    signals.waist_speed.topic: "/joint_states"
    signals.waist_speed.joint: "waist"
    signals.waist_speed.type: ""
    signals.waist_speed.field: "velocity"
    signals.waist_speed.take: "value"
    signals.waist_speed.differentiate: false
    signals.waist_speed.angle: false
    signals.waist_speed.trusted: false
    signals.waist_speed.use_stamp: true
    signals.shoulder.topic: "/joint_states"
    signals.shoulder.joint: "shoulder"
    signals.shoulder.type: ""
    signals.shoulder.field: "position"
    signals.shoulder.take: "value"
    signals.shoulder.differentiate: false
    signals.shoulder.angle: false
    signals.shoulder.trusted: false
    signals.shoulder.use_stamp: true
    signals.shoulder_speed.topic: "/joint_states"
    signals.shoulder_speed.joint: "shoulder"
    signals.shoulder_speed.type: ""
    signals.shoulder_speed.field: "velocity"
    signals.shoulder_speed.take: "value"
    signals.shoulder_speed.differentiate: false
    signals.shoulder_speed.angle: false
    signals.shoulder_speed.trusted: false
    signals.shoulder_speed.use_stamp: true
    signals.elbow.topic: "/joint_states"
    signals.elbow.joint: "elbow"
    signals.elbow.type: ""
    signals.elbow.field: "position"
    signals.elbow.take: "value"
    signals.elbow.differentiate: false
    signals.elbow.angle: false
    signals.elbow.trusted: false
    signals.elbow.use_stamp: true
    signals.elbow_speed.topic: "/joint_states"
    signals.elbow_speed.joint: "elbow"
    signals.elbow_speed.type: ""
    signals.elbow_speed.field: "velocity"
    signals.elbow_speed.take: "value"
    signals.elbow_speed.differentiate: false
    signals.elbow_speed.angle: false
    signals.elbow_speed.trusted: false
    signals.elbow_speed.use_stamp: true
    signals.forearm_roll.topic: "/joint_states"
    signals.forearm_roll.joint: "forearm_roll"
    signals.forearm_roll.type: ""
    signals.forearm_roll.field: "position"
    signals.forearm_roll.take: "value"
    signals.forearm_roll.differentiate: false
    signals.forearm_roll.angle: false
    signals.forearm_roll.trusted: false
    signals.forearm_roll.use_stamp: true
    signals.forearm_roll_speed.topic: "/joint_states"
    signals.forearm_roll_speed.joint: "forearm_roll"
    signals.forearm_roll_speed.type: ""
    signals.forearm_roll_speed.field: "velocity"
    signals.forearm_roll_speed.take: "value"
    signals.forearm_roll_speed.differentiate: false
    signals.forearm_roll_speed.angle: false
    signals.forearm_roll_speed.trusted: false
    signals.forearm_roll_speed.use_stamp: true
    signals.wrist_pitch.topic: "/joint_states"
    signals.wrist_pitch.joint: "wrist_pitch"
    signals.wrist_pitch.type: ""
    signals.wrist_pitch.field: "position"
    signals.wrist_pitch.take: "value"
    signals.wrist_pitch.differentiate: false
    signals.wrist_pitch.angle: false
    signals.wrist_pitch.trusted: false
    signals.wrist_pitch.use_stamp: true
    signals.wrist_pitch_speed.topic: "/joint_states"
    signals.wrist_pitch_speed.joint: "wrist_pitch"
    signals.wrist_pitch_speed.type: ""
    signals.wrist_pitch_speed.field: "velocity"
    signals.wrist_pitch_speed.take: "value"
    signals.wrist_pitch_speed.differentiate: false
    signals.wrist_pitch_speed.angle: false
    signals.wrist_pitch_speed.trusted: false
    signals.wrist_pitch_speed.use_stamp: true
    signals.wrist_roll.topic: "/joint_states"
    signals.wrist_roll.joint: "wrist_roll"
    signals.wrist_roll.type: ""
    signals.wrist_roll.field: "position"
    signals.wrist_roll.take: "value"
    signals.wrist_roll.differentiate: false
    signals.wrist_roll.angle: false
    signals.wrist_roll.trusted: false
    signals.wrist_roll.use_stamp: true
    signals.wrist_roll_speed.topic: "/joint_states"
    signals.wrist_roll_speed.joint: "wrist_roll"
    signals.wrist_roll_speed.type: ""
    signals.wrist_roll_speed.field: "velocity"
    signals.wrist_roll_speed.take: "value"
    signals.wrist_roll_speed.differentiate: false
    signals.wrist_roll_speed.angle: false
    signals.wrist_roll_speed.trusted: false
    signals.wrist_roll_speed.use_stamp: true
    draw.target_waist_pose: "uniform(-0.69, 0.69)"
    draw.target_shoulder_pose: "uniform(0.0895, 0.70672)"
    draw.target_elbow_pose: "uniform(0.379, 1.621)"
    draw.target_forearm_roll_pose: "uniform(-0.69, 0.69)"
    draw.target_wrist_pitch_pose: "uniform(-0.69, 0.69)"
    draw.target_wrist_roll_pose: "uniform(-0.69, 0.69)"
    draw.target_u5: "(0.09) * cos(target_wrist_pitch_pose)"
    draw.target_v5: "(0.09) * sin(target_wrist_pitch_pose)"
    draw.target_u4: "- (target_v5) * sin(target_forearm_roll_pose)"
    draw.target_v4: "(target_v5) * cos(target_forearm_roll_pose)"
    draw.target_u3: "(0.25 + target_u5) * cos(target_elbow_pose) - (target_v4) * sin(target_elbow_pose)"
    draw.target_v3: "(0.25 + target_u5) * sin(target_elbow_pose) + (target_v4) * cos(target_elbow_pose)"
    draw.target_u2: "(0.3 + target_u3) * cos(target_shoulder_pose) - (target_v3) * sin(target_shoulder_pose)"
    draw.target_v2: "(0.3 + target_u3) * sin(target_shoulder_pose) + (target_v3) * cos(target_shoulder_pose)"
    draw.target_u1: "(target_u4) * cos(target_waist_pose) - (target_v2) * sin(target_waist_pose)"
    draw.target_v1: "(target_u4) * sin(target_waist_pose) + (target_v2) * cos(target_waist_pose)"
    draw.target_x: "target_v1"
    draw.target_y: "- target_u1"
    draw.target_z: "0.14 + target_u2"
    define.near_limit: "abs(waist) > 1.15 or abs(shoulder - 0.393) > 1.143 or abs(elbow - 1) > 1.15 or abs(forearm_roll) > 1.15 or abs(wrist_pitch) > 1.15 or abs(wrist_roll) > 1.15"
    define.tip_u5: "(0.09) * cos(wrist_pitch)"
    define.tip_v5: "(0.09) * sin(wrist_pitch)"
    define.tip_u4: "- (tip_v5) * sin(forearm_roll)"
    define.tip_v4: "(tip_v5) * cos(forearm_roll)"
    define.tip_u3: "(0.25 + tip_u5) * cos(elbow) - (tip_v4) * sin(elbow)"
    define.tip_v3: "(0.25 + tip_u5) * sin(elbow) + (tip_v4) * cos(elbow)"
    define.tip_u2: "(0.3 + tip_u3) * cos(shoulder) - (tip_v3) * sin(shoulder)"
    define.tip_v2: "(0.3 + tip_u3) * sin(shoulder) + (tip_v3) * cos(shoulder)"
    define.tip_u1: "(tip_u4) * cos(waist) - (tip_v2) * sin(waist)"
    define.tip_v1: "(tip_u4) * sin(waist) + (tip_v2) * cos(waist)"
    define.tip_x: "tip_v1"
    define.tip_y: "- tip_u1"
    define.tip_z: "0.14 + tip_u2"
    state.waist.formula: ""
    state.waist.angle: false
    state.waist.low: -1.4
    state.waist.high: 1.4
    state.shoulder.formula: ""
    state.shoulder.angle: false
    state.shoulder.low: -1.0
    state.shoulder.high: 1.786
    state.elbow.formula: ""
    state.elbow.angle: false
    state.elbow.low: -0.4
    state.elbow.high: 2.4
    state.forearm_roll.formula: ""
    state.forearm_roll.angle: false
    state.forearm_roll.low: -1.4
    state.forearm_roll.high: 1.4
    state.wrist_pitch.formula: ""
    state.wrist_pitch.angle: false
    state.wrist_pitch.low: -1.4
    state.wrist_pitch.high: 1.4
    state.wrist_roll.formula: ""
    state.wrist_roll.angle: false
    state.wrist_roll.low: -1.4
    state.wrist_roll.high: 1.4
    state.to_x.formula: "target_x - tip_x"
    state.to_x.angle: false
    state.to_x.low: -0.72
    state.to_x.high: 0.72
    state.to_y.formula: "target_y - tip_y"
    state.to_y.angle: false
    state.to_y.low: -0.72
    state.to_y.high: 0.72
    state.to_z.formula: "target_z - tip_z"
    state.to_z.angle: false
    state.to_z.low: -0.72
    state.to_z.high: 0.72
    actions.waist_command.low: -1.0
    actions.waist_command.high: 1.0
    actions.waist_command.safe: 0.0
    actions.waist_command.joint: "waist"
    actions.waist_command.position: ""
    actions.waist_command.field: ""
    actions.shoulder_command.low: -1.0
    actions.shoulder_command.high: 1.0
    actions.shoulder_command.safe: 0.0
    actions.shoulder_command.joint: "shoulder"
    actions.shoulder_command.position: ""
    actions.shoulder_command.field: ""
    actions.elbow_command.low: -1.0
    actions.elbow_command.high: 1.0
    actions.elbow_command.safe: 0.0
    actions.elbow_command.joint: "elbow"
    actions.elbow_command.position: ""
    actions.elbow_command.field: ""
    actions.forearm_roll_command.low: -1.0
    actions.forearm_roll_command.high: 1.0
    actions.forearm_roll_command.safe: 0.0
    actions.forearm_roll_command.joint: "forearm_roll"
    actions.forearm_roll_command.position: ""
    actions.forearm_roll_command.field: ""
    actions.wrist_pitch_command.low: -1.0
    actions.wrist_pitch_command.high: 1.0
    actions.wrist_pitch_command.safe: 0.0
    actions.wrist_pitch_command.joint: "wrist_pitch"
    actions.wrist_pitch_command.position: ""
    actions.wrist_pitch_command.field: ""
    actions.wrist_roll_command.low: -1.0
    actions.wrist_roll_command.high: 1.0
    actions.wrist_roll_command.safe: 0.0
    actions.wrist_roll_command.joint: "wrist_roll"
    actions.wrist_roll_command.position: ""
    actions.wrist_roll_command.field: ""
    command.topic: "/forward_velocity_controller/commands"
    command.kind: "velocity"
    command.joints: ["waist", "shoulder", "elbow", "forearm_roll", "wrist_pitch", "wrist_roll"]
    command.frame: "base_link"
    reward: "-hypot(to_x, to_y, to_z)"
    goal: "hypot(to_x, to_y, to_z) < 0.0179"
    goal_reward: ""
    failure: ""
    failure_reward: "-28.7"
    stop_when.waist_limit: "abs(waist) > 1.4"
    stop_when.waist_too_fast: "abs(waist_speed) > 2"
    stop_when.shoulder_limit: "abs(shoulder - 0.393) > 1.393"
    stop_when.shoulder_too_fast: "abs(shoulder_speed) > 2"
    stop_when.elbow_limit: "abs(elbow - 1) > 1.4"
    stop_when.elbow_too_fast: "abs(elbow_speed) > 2"
    stop_when.forearm_roll_limit: "abs(forearm_roll) > 1.4"
    stop_when.forearm_roll_too_fast: "abs(forearm_roll_speed) > 2"
    stop_when.wrist_pitch_limit: "abs(wrist_pitch) > 1.4"
    stop_when.wrist_pitch_too_fast: "abs(wrist_pitch_speed) > 2"
    stop_when.wrist_roll_limit: "abs(wrist_roll) > 1.4"
    stop_when.wrist_roll_too_fast: "abs(wrist_roll_speed) > 2"
    rest: ""
    reset.command: ["clip(-3 * (waist), -1, 1)", "clip(-3 * (shoulder - 0.4), -1, 1)", "clip(-3 * (elbow - 1), -1, 1)", "clip(-3 * (forearm_roll), -1, 1)", "clip(-3 * (wrist_pitch), -1, 1)", "clip(-3 * (wrist_roll), -1, 1)"]
    reset.until: "abs(waist) < 0.056 and abs(shoulder - 0.4) < 0.05572 and abs(elbow - 1) < 0.056 and abs(forearm_roll) < 0.056 and abs(wrist_pitch) < 0.056 and abs(wrist_roll) < 0.056 and abs(waist_speed) < 0.1 and abs(shoulder_speed) < 0.1 and abs(elbow_speed) < 0.1 and abs(forearm_roll_speed) < 0.1 and abs(wrist_pitch_speed) < 0.1 and abs(wrist_roll_speed) < 0.1"
    reset.timeout: 30.0
    reset.manual: false
    reset.service: ""
    reset.service_type: "std_srvs/srv/Empty"
    reset.request: ""
    reset.wait: 0.0
    guard.when: "near_limit or tip_z < 0.057"
    guard.command: ["0", "0", "0", "0", "0", "0"]
    guard.until: "abs(waist_speed) < 0.1 and abs(shoulder_speed) < 0.1 and abs(elbow_speed) < 0.1 and abs(forearm_roll_speed) < 0.1 and abs(wrist_pitch_speed) < 0.1 and abs(wrist_roll_speed) < 0.1"
    guard.timeout: 1.0
    guard.strikes: 3
    guard.still: "true"
    guard.stop_timeout: 5.0
    safety.timeout: 0.08
    safety.missed_answers: 10
    safety.clock_timeout: 0.5
    mock.enabled: false
    mock.model: "/opt/robots/arm.urdf"
    mock.description: ["/opt/robots/arm.urdf", "<robot name=\"arm\"><material name=\"light\"><color rgba=\"0.80 0.82 0.85 1\" /></material><material name=\"dark\"><color rgba=\"0.25 0.28 0.33 1\" /></material><material name=\"accent\"><color rgba=\"0.16 0.47 0.84 1\" /></material><link name=\"base_link\"><visual><origin xyz=\"0 0 0.03\" /><geometry><cylinder radius=\"0.08\" length=\"0.06\" /></geometry><material name=\"dark\" /></visual></link><joint name=\"waist\" type=\"revolute\"><parent link=\"base_link\" /><child link=\"turret\" /><origin xyz=\"0 0 0.06\" /><axis xyz=\"0 0 1\" /><limit lower=\"-2.9\" upper=\"2.9\" effort=\"30\" velocity=\"2.0\" /><dynamics damping=\"0.15\" friction=\"0.03\" armature=\"0.06\" /></joint><link name=\"turret\"><inertial><origin xyz=\"0 0 0.04\" /><mass value=\"1.2\" /><inertia ixx=\"0.0014\" iyy=\"0.0014\" izz=\"0.0015\" ixy=\"0\" ixz=\"0\" iyz=\"0\" /></inertial><visual><origin xyz=\"0 0 0.04\" /><geometry><cylinder radius=\"0.05\" length=\"0.08\" /></geometry><material name=\"dark\" /></visual></link><joint name=\"shoulder\" type=\"revolute\"><parent link=\"turret\" /><child link=\"upper_arm\" /><origin xyz=\"0 0 0.08\" /><axis xyz=\"0 1 0\" /><limit lower=\"-1.9\" upper=\"1.9\" effort=\"40\" velocity=\"2.0\" /><dynamics damping=\"0.2\" friction=\"0.04\" armature=\"0.08\" /></joint><link name=\"upper_arm\"><inertial><origin xyz=\"0 0 0.15\" /><mass value=\"1.3\" /><inertia ixx=\"0.01\" iyy=\"0.01\" izz=\"0.00084\" ixy=\"0\" ixz=\"0\" iyz=\"0\" /></inertial><visual><origin xyz=\"0 0 0.15\" /><geometry><cylinder radius=\"0.036\" length=\"0.3\" /></geometry><material name=\"light\" /></visual><visual><origin rpy=\"1.5708 0 0\" /><geometry><cylinder radius=\"0.045\" length=\"0.101\" /></geometry><material name=\"accent\" /></visual></link><joint name=\"elbow\" type=\"revolute\"><parent link=\"upper_arm\" /><child link=\"forearm\" /><origin xyz=\"0 0 0.3\" /><axis xyz=\"0 1 0\" /><limit lower=\"-2.6\" upper=\"2.6\" effort=\"20\" velocity=\"2.5\" /><dynamics damping=\"0.1\" friction=\"0.02\" armature=\"0.04\" /></joint><link name=\"forearm\"><inertial><origin xyz=\"0 0 0.07\" /><mass value=\"0.8\" /><inertia ixx=\"0.0015\" iyy=\"0.0015\" izz=\"0.00036\"", " ixy=\"0\" ixz=\"0\" iyz=\"0\" /></inertial><visual><origin xyz=\"0 0 0.07\" /><geometry><cylinder radius=\"0.03\" length=\"0.14\" /></geometry><material name=\"light\" /></visual><visual><origin rpy=\"1.5708 0 0\" /><geometry><cylinder radius=\"0.0375\" length=\"0.084\" /></geometry><material name=\"accent\" /></visual></link><joint name=\"forearm_roll\" type=\"revolute\"><parent link=\"forearm\" /><child link=\"wrist\" /><origin xyz=\"0 0 0.14\" /><axis xyz=\"0 0 1\" /><limit lower=\"-2.9\" upper=\"2.9\" effort=\"8\" velocity=\"3.0\" /><dynamics damping=\"0.04\" friction=\"0.008\" armature=\"0.016\" /></joint><link name=\"wrist\"><inertial><origin xyz=\"0 0 0.055\" /><mass value=\"0.45\" /><inertia ixx=\"0.00053\" iyy=\"0.00053\" izz=\"0.00015\" ixy=\"0\" ixz=\"0\" iyz=\"0\" /></inertial><visual><origin xyz=\"0 0 0.055\" /><geometry><cylinder radius=\"0.026\" length=\"0.11\" /></geometry><material name=\"light\" /></visual></link><joint name=\"wrist_pitch\" type=\"revolute\"><parent link=\"wrist\" /><child link=\"hand\" /><origin xyz=\"0 0 0.11\" /><axis xyz=\"0 1 0\" /><limit lower=\"-2.0\" upper=\"2.0\" effort=\"8\" velocity=\"3.0\" /><dynamics damping=\"0.04\" friction=\"0.008\" armature=\"0.016\" /></joint><link name=\"hand\"><inertial><origin xyz=\"0 0 0.025\" /><mass value=\"0.25\" /><inertia ixx=\"8.2e-05\" iyy=\"8.2e-05\" izz=\"6e-05\" ixy=\"0\" ixz=\"0\" iyz=\"0\" /></inertial><visual><origin xyz=\"0 0 0.025\" /><geometry><cylinder radius=\"0.022\" length=\"0.05\" /></geometry><material name=\"light\" /></visual><visual><origin rpy=\"1.5708 0 0\" /><geometry><cylinder radius=\"0.0275\" length=\"0.0616\" /></geometry><material name=\"accent\" /></visual></link><joint name=\"wrist_roll\" type=\"revolute\"><parent link=\"hand\" /><child link=\"flange\" /><origin xyz=\"0 0 0.05\" /><axis xyz=\"0 0 1\" /><limit lower=\"-2.9\" upper=\"2.9\" effort=\"4\" velocity=\"3.0\" /><dynamics damping=\"0.02\" friction=\"0.004\" armature=\"0.008\" /></joint><link name=\"flange\"><inertial><origin xyz=\"0 0 0.02\" /><mass value=\"0.12\" /><inertia ixx=\"2.4e-05\" iyy=\"2.4e-05\" izz=\"1.5e-05\" ixy=\"0\" ixz=\"0\" iyz=\"0\" /></inertial><visual><or", "igin xyz=\"0 0 0.02\" /><geometry><cylinder radius=\"0.016\" length=\"0.04\" /></geometry><material name=\"accent\" /></visual></link><joint name=\"tool_mount\" type=\"fixed\"><parent link=\"flange\" /><child link=\"tool\" /><origin xyz=\"0 0 0.04\" /></joint><link name=\"tool\" /></robot>"]
    mock.start: [0.0, 0.4, 1.0, 0.0, 0.0, 0.0]
    mock.motor_inertia: 0.0
    mock.gravity_compensation: false
    mock.rig: ""
    mock.mass: 1.0
    mock.friction: 1.0
    mock.noise: 1.0
    mock.stiction: 0.0
    mock.burst: 0.0
    mock.fault: ""
    mock.fault_after: 0.0
    jog_power: 0.3
    discount: 0.95
    plant: ""
    repeat: 1
    lock_step: true
    speed: 1.0
    seed: 0
    use_sim_time: false
    learner: "planner"
    steps: 60
    from: ""
    frozen: false
    learning: true
    baseline.authority: 1.0
    baseline.seconds: 10.0
    baseline.limit: ""
    gym.ends: ""
    sarsa.restart_after: 0
    sarsa.trace_decay: 0.8
    sarsa.smoothing: 0.5
    sarsa.optimism: 0.5
    sarsa.persistence: 10.0
    sarsa.averaging: 100
    sarsa.fit_inputs: true
    planner.solver: "auto"
    planner.effort: 0.01
    planner.curiosity: 1.0
    planner.look_ahead: 4
    planner.memory: 6000

# Fly to a random point, and hover there. For simulation only: its safe command is the thrust
# that carries its weight, which does not stop a real one.
/**:
  ros__parameters:
    period: 0.05
    episode_steps: 80
    steps: 2400
    discount: 0.97
    mock: {model: models/quadrotor.urdf}

    signals:  # velocities are in its own frame
      "x": {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.position.x}
      "y": {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.position.y}
      "z": {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.position.z}
      qw: {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.orientation.w}
      qx: {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.orientation.x}
      qy: {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.orientation.y}
      qz: {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.orientation.z}
      vx: {topic: /odom, type: nav_msgs/msg/Odometry, field: twist.twist.linear.x}
      vy: {topic: /odom, type: nav_msgs/msg/Odometry, field: twist.twist.linear.y}
      vz: {topic: /odom, type: nav_msgs/msg/Odometry, field: twist.twist.linear.z}
      wx: {topic: /odom, type: nav_msgs/msg/Odometry, field: twist.twist.angular.x}
      wy: {topic: /odom, type: nav_msgs/msg/Odometry, field: twist.twist.angular.y}
      wz: {topic: /odom, type: nav_msgs/msg/Odometry, field: twist.twist.angular.z}
    draw:
      target_x: uniform(-0.5, 0.5)
      target_y: uniform(-0.5, 0.5)
      target_z: uniform(0.5, 1.5)
    state:
      to_x: {formula: target_x - x, low: -2.0, high: 2.0}
      to_y: {formula: target_y - y, low: -2.0, high: 2.0}
      to_z: {formula: target_z - z, low: -2.0, high: 2.0}
      roll: {formula: 2 * qx * sign(qw), low: -1.0, high: 1.0}  # near enough, when level
      pitch: {formula: 2 * qy * sign(qw), low: -1.0, high: 1.0}
      yaw: {formula: 2 * qz * sign(qw), low: -1.5, high: 1.5}
      vx: {low: -3.0, high: 3.0}
      vy: {low: -3.0, high: 3.0}
      vz: {low: -3.0, high: 3.0}
      wx: {low: -5.0, high: 5.0}
      wy: {low: -5.0, high: 5.0}
      wz: {low: -5.0, high: 5.0}
    actions:
      front_left_command: {joint: front_left, low: 1.0933, high: 1.3602, safe: 1.2267}
      rear_left_command: {joint: rear_left, low: 1.0933, high: 1.3602, safe: 1.2267}
      rear_right_command: {joint: rear_right, low: 1.0933, high: 1.3602, safe: 1.2267}
      front_right_command: {joint: front_right, low: 1.0933, high: 1.3602, safe: 1.2267}
    command:
      topic: /thrust_controller/commands
      kind: effort
      joints: [front_left, rear_left, rear_right, front_right]

    reward: -hypot(to_x, to_y, to_z) - 0.2 * yaw**2 - 0.02 * (wx**2 + wy**2 + wz**2)
    goal: hypot(to_x, to_y, to_z) < 0.1 and hypot(vx, vy, vz) < 0.3
    failure: hypot(to_x, to_y, to_z) > 2 or hypot(roll, pitch) > 1 or abs(yaw) > 1.5
    failure_reward: "-80"
    reset: {service: /reset_simulation, wait: 0.1}

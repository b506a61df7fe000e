# Drive a differential-drive base to a random point up to 2 m away.
# It has no eyes: give it 6 m of clear floor all around the origin of its odometry.
/**:
  ros__parameters:
    period: 0.2
    episode_steps: 100
    steps: 600
    discount: 0.98

    signals:
      x: {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.position.x}
      "y": {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.position.y}
      yaw: {topic: /odom, type: nav_msgs/msg/Odometry, field: pose.pose.orientation, take: yaw}
    draw:  # away from the origin, goals lead back toward it
      reach: uniform(0.3, 2)
      heading: atan2(-y, -x) + uniform(-1, 1) * (pi if hypot(x, y) < 1.5 else 1)
      goal_x: x + reach * cos(heading)
      goal_y: y + reach * sin(heading)
    state:  # the goal, as seen from the base
      ahead: {formula: (goal_x - x) * cos(yaw) + (goal_y - y) * sin(yaw), low: -2.5, high: 2.5}
      left: {formula: (goal_y - y) * cos(yaw) - (goal_x - x) * sin(yaw), low: -2.5, high: 2.5}
    actions:
      forward: {low: -0.22, high: 0.22, field: linear.x}
      turn: {low: -1.5, high: 1.5, field: angular.z}
    command:
      topic: /cmd_vel
      kind: twist_stamped  # twist on Humble's TurtleBot

    reward: -hypot(ahead, left)
    goal: hypot(ahead, left) < 0.1
    failure: hypot(ahead, left) > 2.5
    failure_reward: "-200"
    stop_when:
      strayed: hypot(x, y) > 5.5
    reset:
      wait: 0.5

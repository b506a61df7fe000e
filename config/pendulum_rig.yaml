# The task of pendulum_robot.yaml on a simulated rig, for `nsl sim` and `nsl train`.
/**:
  ros__parameters:
    include: [pendulum_robot]
    steps: 1200
    discount: 0.98
    mock:
      rig: pendulum
      mass: 1.0  # these three scale the rig's own figures
      friction: 1.0
      noise: 1.0
      delay: 0.02

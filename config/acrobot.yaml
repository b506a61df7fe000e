# The paper's acrobot, with settings under which NSL learns it. `nsl reproduce` keeps the paper's.
/**:
  ros__parameters:
    plant: acrobot
    episode_steps: 200
    episodes: 100
    discount: 0.99  # with the paper's 0.9 it does not learn
    sarsa:
      temperature: 1.0
      step_size: 0.7
      # For theta1, theta2, omega1, omega2 and torque. Swinging up depends on a speed's sign,
      # which an even count tells apart: its centres lie on either side of 0.
      centres: [3, 4, 2, 8, 2]
      width: 0.8

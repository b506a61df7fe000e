# The paper's acrobot.
/**:
  ros__parameters:
    plant: acrobot
    episode_steps: 200
    episodes: 100
    discount: 0.99  # with the paper's 0.9 it does not learn
    sarsa:
      temperature: 0.1
      step_size: 0.2
      centres: 3

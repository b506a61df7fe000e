# The paper's mountain car, with the paper's settings and stopping rules.
/**:
  ros__parameters:
    plant: mountain_car
    episode_steps: 700
    episodes: 200
    successes: 40  # goals in a row
    discount: 0.99
    sarsa:
      temperature: 1.0
      step_size: 0.2
      centres: 3
      restart_after: 70

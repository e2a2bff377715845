population: {num_agents: 2}
training: {batch_size: 16}
curriculum: {max_steps_per_episode: 20}
recording: {enabled: true, criteria: {periodic: {enabled: true, interval: 25}}}

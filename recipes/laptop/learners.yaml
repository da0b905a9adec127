# Every learner on SQuAD from 64 examples, beside the supervised ceiling.
dataset: {use: files, path: data/squad}
backbone: {model: cross-encoder/ms-marco-MiniLM-L6-v2}
warm_start: {examples: 64}
interactions: 3200
evaluation: {every: 800}
sweep:
  method:
    online: {learner: online}
    likelihood: {learner: likelihood}
    ceiling: {learner: supervised, evaluation.every: 3200}
    offline-ips: {learner: offline-ips}
    offline-likelihood: {learner: {use: likelihood, live: false}}
  seed: [0, 1, 2]

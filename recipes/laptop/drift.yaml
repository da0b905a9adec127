# The users move from SQuAD to Natural Questions. Both test sets are scored throughout.
dataset:
  use: phases
  phases:
    - {dataset: {use: files, path: data/squad}, interactions: 1600}
    - {dataset: {use: files, path: data/nq}, interactions: 1600}
backbone: {model: cross-encoder/ms-marco-MiniLM-L6-v2}
warm_start: {examples: 1024}
evaluation:
  every: 1600
  also: {squad: {use: files, path: data/squad}, nq: {use: files, path: data/nq}}
sweep:
  learner: [likelihood, online]

# Both look at the whole repository: a deleted file breaks a cluster as surely as a changed one.
- id: keelson-check
  name: keelson check
  description: Check that the repository will work on every cluster.
  language: golang
  entry: keelson check
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
- id: keelson-generate
  name: keelson generate --check
  description: Fail if a project's generated Flux objects are out of date.
  language: golang
  entry: keelson generate --check
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]

name: keelson
description: Check a Flux repository on every cluster, and post what a pull request changes and destroys.
branding:
  icon: anchor
  color: blue

inputs:
  directory:
    description: The repository or project, from the top of the checkout.
    default: .
  base:
    description: The revision that is deployed. The default is a pull request's base branch; with neither, there is no plan.
    default: ""
  fail-on:
    description: The mildest result that fails the job, error, warning or unchecked. The default is that of .keelson.yaml, else error.
    default: ""
  shard:
    description: Take only part I/N of the clusters.
    default: ""
  args:
    description: Further arguments for check and plan, one a line.
    default: ""
  plan-args:
    description: Further arguments for plan alone, one a line.
    default: ""
  comment:
    description: Whether to post the plan on the pull request.
    default: "true"
  comment-key:
    description: Any text that keeps this job's comment apart from those of other jobs with the same directory and shard.
    default: ""
  comment-author:
    description: The login that the token posts as. Only that author's comments are replaced.
    default: github-actions[bot]
  token:
    description: A token that may write to pull requests.
    default: ${{ github.token }}
  program:
    description: The path of a keelson binary. Without it, the action builds its own source, and caches the result.
    default: ""

outputs:
  plan:
    description: The path of the plan, in Markdown.
    value: ${{ steps.run.outputs.plan }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.program == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find go.mod go.sum cmd internal pkg -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "key=keelson-$RUNNER_OS-$RUNNER_ARCH-$digest" >> "$GITHUB_OUTPUT"
    - id: cache
      if: inputs.program == ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/keelson-bin
    - if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    - if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/keelson-bin/" ./cmd/keelson
    # Saved now, because a job that fails saves nothing at its end.
    - if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/keelson-bin
    - id: run
      shell: bash
      # Inputs go through the environment. In the script's text they would be code.
      env:
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_PLAN_ARGS: ${{ inputs.plan-args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_COMMENT_AUTHOR: ${{ inputs.comment-author }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_PROGRAM: ${{ inputs.program }}
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"

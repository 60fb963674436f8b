name: Tickmark proof
description: Says which tests a pull request fixed, broke or weakened, and which of its lines no test checks.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The git ref to compare with. By default it is the pull request's base branch, or the commit before a push.
    default: ""
  suite:
    description: The command that runs all tests. By default it is found in the project.
    default: ""
  strict:
    description: Whether a changed line that no test checks fails the job.
    default: "false"
  junit:
    description: A file to write the results to, as JUnit XML.
    default: ""
  working-directory:
    description: The folder of the project.
    default: .
  token:
    description: Reads the pull request's comments, in which a maintainer can accept weakened tests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Build Tickmark
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --no-audit --no-fund --loglevel=error
    - name: Prove the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_JUNIT: ${{ inputs.junit }}
        PUSHED_ON: ${{ github.event.before || github.event.merge_group.base_sha }}
        TICKMARK_GITHUB_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"

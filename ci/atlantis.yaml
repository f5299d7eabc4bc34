# A workflow for the server's repos.yaml; see docs/ci.md. It serves the `branch` and the `merge` checkout.
workflows:
  tfsift:
    plan:
      steps:
        - init
        - plan
        # This depth means all history, and is no error in a whole clone. Projects that plan at once share the clone.
        - run: >-
            flock "$(git rev-parse --git-dir)"
            git fetch --quiet --depth=2147483647 origin
            "+refs/heads/$BASE_BRANCH_NAME:refs/remotes/origin/$BASE_BRANCH_NAME"
        - run: >-
            tfsift check "$PLANFILE" --binary "terraform$ATLANTIS_TERRAFORM_VERSION"
            --base "origin/$BASE_BRANCH_NAME" --fail-on none --format atlantis

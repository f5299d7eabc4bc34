"""`tfsift demo`: an example on a branch, with recorded plans of that branch and of main."""

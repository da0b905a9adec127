"""What `qabandit data check` finds out about labelled data and logs."""

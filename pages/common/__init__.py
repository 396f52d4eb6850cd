"""What the pages share: session state, background jobs, controls and safe display."""

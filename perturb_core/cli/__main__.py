from perturb_core.cli import main

raise SystemExit(main())

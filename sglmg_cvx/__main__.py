from sglmg_cvx.cli.main import main

raise SystemExit(main())

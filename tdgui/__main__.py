from tdgui.cli import main

raise SystemExit(main())

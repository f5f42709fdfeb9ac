"""Run files of format 1, which release 0.1.0 wrote. No other package knows what that release did."""

"""General widgets and helpers, which depend on neither models nor symbols."""

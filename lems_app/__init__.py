"""The application: stored runs, experiments, jobs, figures, the command line and the pages."""

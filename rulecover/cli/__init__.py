"""The command line. Nothing else imports click."""

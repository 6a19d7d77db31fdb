"""What any experiment needs: settings, the job runner, stamps and logs."""

"""What a user writes for a campaign: its backlog and its flags."""

"""What every part may use: errors, hashes, wording, the policy and file formats."""

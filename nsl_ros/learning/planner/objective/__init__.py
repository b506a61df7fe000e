"""What the task wants: its reward, and where its episodes end."""

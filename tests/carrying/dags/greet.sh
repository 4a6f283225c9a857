echo "$HOOK {{ var.value.carried_greeting }} $(ls mail.py)"

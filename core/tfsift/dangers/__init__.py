"""What a reviewer must not miss: data lost, access or exposure widened, protection off."""

"""Running uploaded code. Only the helper and its children need Linux."""

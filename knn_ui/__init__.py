"""What the pages share: the scene, caches, the stage and the server."""

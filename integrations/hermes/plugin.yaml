name: kitbag
version: 1.0.0
description: Runs the kitbag program for the active profile.

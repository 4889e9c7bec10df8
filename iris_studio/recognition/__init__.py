"""From a segmented image to comparison scores."""

"""Thin ROS adapters. Each module is also an executable."""

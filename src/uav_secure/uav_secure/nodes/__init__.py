"""Thin rclpy adapters: each turns messages into arrays and back."""

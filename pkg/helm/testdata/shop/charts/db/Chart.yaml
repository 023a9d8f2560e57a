apiVersion: v2
name: db
version: 2.0.0

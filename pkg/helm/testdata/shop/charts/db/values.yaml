service: {port: 5432}

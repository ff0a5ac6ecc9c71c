fabric: "\"

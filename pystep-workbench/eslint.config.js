import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist", "test-results"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  {
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Data stays text.",
        })),
      ],
    },
  },
];

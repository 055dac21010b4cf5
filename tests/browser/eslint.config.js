import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    languageOptions: {globals: globals.browser},
    rules: {
      'curly': ['error', 'multi-line'],
      'eqeqeq': 'error',
      'max-lines': ['error', 350],
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {files: ['tests/browser/**'], languageOptions: {globals: globals.node}},
];

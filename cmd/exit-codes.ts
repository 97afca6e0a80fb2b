export const EXIT_CODES = { identical: 0, within_budget: 0, different: 1, error: 2 } as const

/* Weighted least squares under flow conservation.
 *
 * Each arc has a target flow and a variance. The conserved flow that minimises the sum of
 * (flow - target)^2 / variance is target + variance * potential_difference, where the node
 * potentials are the Lagrange multipliers of conservation. They solve a linear system in the
 * graph's Laplacian, as the voltages of a resistor network do, with variances as conductances. */
#ifndef TP_SUMMARY_INFER_LAPLACIAN_SOLVER_H
#define TP_SUMMARY_INFER_LAPLACIAN_SOLVER_H

#include "summary/infer/flow_graph.h"

struct tp_laplacian_solver;

/* Does the symbolic factorisation, once for any number of solutions. The solver borrows `graph`,
 * and serves one thread at a time. */
struct tp_laplacian_solver *tp_laplacian_solver_create(struct tp_arena *arena,
                                                       const struct tp_flow_graph *graph);

/* Writes `potential_difference`. Each array has one value per arc; variances must be positive. */
void tp_laplacian_solver_solve(struct tp_laplacian_solver *solver, const double *target_flow,
                               const double *variance, double *potential_difference);

#endif

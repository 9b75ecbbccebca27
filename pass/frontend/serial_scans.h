// Runs a scan in one thread where the pass cannot make clang's lowering right: in the host version of a target region,
// and on the device for arrays.
//
// Clang's lowering of a scan in a `simd` loop is right. So the directive keeps its other clauses and its loop, whose
// last iteration runs the real one:
//
//   #pragma omp parallel for
//   for (each iteration)
//     if (it is the last)
//       #pragma omp simd if(0) reduction(inscan, ...)
//       for (each iteration) BODY
#pragma once

#include "inner_simd.h"

namespace warpfold {

// The pass makes further objects for the running totals, and can only repeat a constructor's constant arguments.
inline bool needsSerialScan(const Place &Here, const Item &Each) {
  const Expr *Initial = Each.variable()->getInit();
  const auto *Construction = dyn_cast_or_null<CXXConstructExpr>(Initial ? Initial->IgnoreImplicit() : nullptr);
  const auto isComputed = [&](const Expr *Argument) { return !Argument->isEvaluatable(Here.context()); };
  return Each.IsScanned && (Each.variable()->getType()->isArrayType() ||
                            (Construction && llvm::any_of(Construction->arguments(), isComputed)));
}

// Clang emits the body of a worksharing scan twice, and so would define a label twice.
inline bool hasLabel(const Stmt *Code) {
  return Code && !isa<Expr>(Code) && (isa<LabelStmt>(Code) || llvm::any_of(Code->children(), hasLabel));
}

class ScanSerialiser {
public:
  ScanSerialiser(const Place &Here, OMPLoopDirective &Loop)
      : Context(Here.context()), Actions(Here.Actions), Loop(Loop), At(Loop.getBeginLoc()) {}

  // Gives the new directive, if there is one.
  Stmt *run() {
    Stmt *const Written = Loop.getRawStmt()->IgnoreContainers();
    auto *const Range = dyn_cast<CXXForRangeStmt>(Written);
    auto *const Counted = dyn_cast<ForStmt>(Written);
    if (Loop.getDirectiveKind() == OMPD_simd || (!Range && !Counted))
      return nullptr;
    uncaptureBuffers();
    Expr *const Last = Loop.getLastIteration();
    Stmt *const Inner = simdLoop(Range ? block({Range->getLoopVarStmt(), Range->getBody()}) : Counted->getBody());
    Stmt *const Guarded = IfStmt::Create(Context, At, IfStatementKind::Ordinary, nullptr, nullptr,
                                         onCounter(BO_EQ, Last), At, At, block({Inner, onCounter(BO_Assign, Last)}));
    if (Counted) {
      Counted->setBody(Guarded);
    } else {
      Range->setLoopVarStmt(new (Context) DeclStmt(DeclGroupRef(simd().variable()->getDecl()), At, At));
      Range->setBody(Guarded);
    }
    return Inner;
  }

private:
  ASTContext &Context;
  Sema &Actions;
  OMPLoopDirective &Loop;
  const SourceLocation At;

  Stmt *block(ArrayRef<Stmt *> Statements) const { return CompoundStmt::Create(Context, Statements, {}, At, At); }
  InnerSimd simd() const { return {Context, Loop}; }

  Expr *onCounter(BinaryOperatorKind Operator, Expr *Operand) const {
    Expr *Counter = Loop.getIterationVariable()->IgnoreImpCasts();
    const QualType Type = Counter->getType();
    Operand = Actions.ImpCastExprToType(Actions.DefaultLvalueConversion(Operand).get(), Type, CK_IntegralCast).get();
    if (Operator == BO_Assign)
      return BinaryOperator::Create(Context, Counter, Operand, Operator, Type, VK_PRValue, OK_Ordinary, At, {});
    return BinaryOperator::Create(Context, Actions.DefaultLvalueConversion(Counter).get(), Operand, Operator,
                                  Context.getLogicalOperationType(), VK_PRValue, OK_Ordinary, At, {});
  }

  // Nothing will allocate the buffers that the region has captured, with their lengths.
  void uncaptureBuffers() const {
    llvm::SmallPtrSet<const void *, 4> Buffers;
    for (const auto *Scan : Loop.getClausesOfKind<OMPReductionClause>())
      for (const Expr *Buffer : Scan->copy_array_temps()) {
        Buffers.insert(cast<DeclRefExpr>(Buffer)->getDecl());
        for (QualType Type = Buffer->getType(); const auto *Array = Context.getAsVariableArrayType(Type);
             Type = Array->getElementType())
          Buffers.insert(Array->getSizeExpr());
      }

    CapturedStmt *const Old = Loop.getInnermostCapturedStmt();
    RecordDecl *const Record = Context.buildImplicitRecord("captures");
    Record->setCapturedRecord();
    Record->startDefinition();
    SmallVector<CapturedStmt::Capture> Captures;
    SmallVector<Expr *> Values;
    for (auto [Capture, Value, Field] :
         llvm::zip(Old->captures(), Old->capture_inits(), Old->getCapturedRecordDecl()->fields())) {
      if (Field->hasCapturedVLAType() ? Buffers.contains(Field->getCapturedVLAType()->getSizeExpr())
                                      : !Capture.capturesThis() && Buffers.contains(Capture.getCapturedVar()))
        continue;
      auto *Copy = FieldDecl::Create(Context, Record, Field->getBeginLoc(), Field->getLocation(), nullptr,
                                     Field->getType(), nullptr, nullptr, false, ICIS_NoInit);
      Copy->setAccess(AS_public);
      if (Field->hasAttrs())
        Copy->setAttrs(Field->getAttrs());
      if (Field->hasCapturedVLAType())
        Copy->setCapturedVLAType(Field->getCapturedVLAType());
      Record->addDecl(Copy);
      Captures.push_back(Capture);
      Values.push_back(Value);
    }
    Record->completeDefinition();
    *Loop.children().begin() = CapturedStmt::Create(Context, Old->getCapturedStmt(), CR_OpenMP, Captures, Values,
                                                    Old->getCapturedDecl(), Record);
  }

  // Takes the scan's clauses off the directive, which still declares what they capture.
  SmallVector<OMPClause *> takeClauses() const {
    SmallVector<OMPClause *> Taken;
    for (OMPClause *const &Clause : Loop.clauses()) {
      auto *Scan = dyn_cast<OMPReductionClause>(Clause);
      if (!Scan)
        continue;
      const_cast<OMPClause *&>(Clause) = takeDeclarations(Context, *Scan);
      // In a `simd` loop, the buffer is a single temporary.
      for (auto [Buffer, Private] : llvm::zip(Scan->copy_array_temps(), Scan->privates())) {
        auto *Variable = cast<VarDecl>(cast<DeclRefExpr>(Buffer)->getDecl());
        Buffer->setType(Private->getType());
        Variable->setType(Private->getType());
        if (Expr *Initial = Variable->getInit())
          Initial->setType(Private->getType()), Initial->IgnoreImplicit()->setType(Private->getType());
      }
      Taken.push_back(Scan);
    }
    return Taken;
  }

  Stmt *simdLoop(Stmt *Body) const {
    // The inner directive must declare a counter, but works on the outer one's.
    OMPLoopBasedDirective::HelperExprs Parts = simd().once();
    Parts.Init = onCounter(BO_Assign, simd().number(0));
    Parts.Cond = onCounter(BO_LE, Loop.getLastIteration());
    Parts.Inc = onCounter(BO_Assign, nextIteration());
    Parts.Updates[0] = Loop.updates()[0];
    for (const auto *Linear : Loop.getClausesOfKind<OMPLinearClause>())
      for (const Expr *Update : Linear->updates())
        Parts.Updates[0] = BinaryOperator::Create(Context, Parts.Updates[0], const_cast<Expr *>(Update), BO_Comma,
                                                  Update->getType(), Update->getValueKind(), OK_Ordinary, At, {});
    return simd().create(takeClauses(), Body, Parts);
  }

  Expr *nextIteration() const {
    Expr *Counter = Actions.DefaultLvalueConversion(Loop.getIterationVariable()).get();
    Expr *One = Actions.ImpCastExprToType(simd().number(1), Counter->getType(), CK_IntegralCast).get();
    return BinaryOperator::Create(Context, Counter, One, BO_Add, Counter->getType(), VK_PRValue, OK_Ordinary, At, {});
  }
};

} // namespace warpfold

// Khronos's Create...Pass functions, each as the flags that do its job.

#include <iomanip>
#include <locale>
#include <sstream>
#include <utility>

#include "pipeline.hpp"

namespace spvtools {

// Khronos's installed headers only declare this, so each client defines it, like so.
struct opt::DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};

namespace {

using Token = Optimizer::PassToken;
using IdSet = std::unordered_set<uint32_t>;

Token TokenOf(rs::Step step) { return std::make_unique<Token::Impl>(Token::Impl{std::move(step)}); }

Token Flag(std::string flag) { return TokenOf({{std::move(flag)}}); }

Token Nothing() { return TokenOf({}); }

// `parts` in a row, spelled the same under any locale.
template <typename... Parts>
std::string Text(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

// `flag` with a list of `items`, each as `spell` has it.
template <typename Items, typename Spell>
Token ListFlag(const char* flag, const Items& items, Spell spell) {
  std::string list;
  for (const auto& item : items) list += spell(item) + ' ';
  return items.empty() ? Nothing() : Flag(Text(flag, '=', list));
}

}  // namespace

// clang-format off
Token CreateAmdExtToKhrPass() { return Flag("--amd-ext-to-khr"); }
Token CreateBlockMergePass() { return Flag("--merge-blocks"); }
Token CreateCCPPass() { return Flag("--ccp"); }
Token CreateCFGCleanupPass() { return Flag("--cfg-cleanup"); }
Token CreateCanonicalizeIdsPass() { return Flag("--canonicalize-ids"); }
Token CreateCodeSinkingPass() { return Flag("--code-sink"); }
Token CreateCombineAccessChainsPass() { return Flag("--combine-access-chains"); }
Token CreateCompactIdsPass() { return Flag("--compact-ids"); }
Token CreateConvertRelaxedToHalfPass() { return Flag("--convert-relaxed-to-half"); }
Token CreateConvertToUntypedPass() { return Flag("--convert-to-untyped"); }
Token CreateCopyPropagateArraysPass() { return Flag("--copy-propagate-arrays"); }
Token CreateDeadBranchElimPass() { return Flag("--eliminate-dead-branches"); }
Token CreateDeadInsertElimPass() { return Flag("--eliminate-dead-inserts"); }
Token CreateDeadVariableEliminationPass() { return Flag("--eliminate-dead-variables"); }
Token CreateDescriptorArrayScalarReplacementPass() { return Flag("--descriptor-array-scalar-replacement"); }
Token CreateDescriptorCompositeScalarReplacementPass() { return Flag("--descriptor-composite-scalar-replacement"); }
Token CreateDescriptorScalarReplacementPass() { return Flag("--descriptor-scalar-replacement"); }
Token CreateEliminateDeadConstantPass() { return Flag("--eliminate-dead-const"); }
Token CreateEliminateDeadFunctionsPass() { return Flag("--eliminate-dead-functions"); }
Token CreateEliminateDeadInputComponentsSafePass() { return Flag("--eliminate-dead-input-components"); }
Token CreateEliminateDeadMembersPass() { return Flag("--eliminate-dead-members"); }
Token CreateEliminateDeadOutputComponentsPass() { return Flag("--eliminate-dead-output-components"); }
Token CreateFixFuncCallArgumentsPass() { return Flag("--fix-func-call-param"); }
Token CreateFixStorageClassPass() { return Flag("--fix-storage-class"); }
Token CreateFlattenDecorationPass() { return Flag("--flatten-decorations"); }
Token CreateFoldSpecConstantOpAndCompositePass() { return Flag("--fold-spec-const-op-composite"); }
Token CreateFreezeSpecConstantValuePass() { return Flag("--freeze-spec-const"); }
Token CreateGraphicsRobustAccessPass() { return Flag("--graphics-robust-access"); }
Token CreateIfConversionPass() { return Flag("--if-conversion"); }
Token CreateInlineExhaustivePass() { return Flag("--inline-entry-points-exhaustive"); }
Token CreateInlineOpaquePass() { return Flag("--inline-entry-points-opaque"); }
Token CreateInsertExtractElimPass() { return Flag("--eliminate-insert-extract"); }
Token CreateInterfaceVariableScalarReplacementPass() { return Flag("--interface-variable-scalar-replacement"); }
Token CreateInterpolateFixupPass() { return Flag("--interpolate-fixup"); }
Token CreateInvocationInterlockPlacementPass() { return Flag("--invocation-interlock-placement"); }
Token CreateLegalizeMultidimArrayPass() { return Flag("--legalize-multidim-array"); }
Token CreateLocalAccessChainConvertPass() { return Flag("--convert-local-access-chains"); }
Token CreateLocalMultiStoreElimPass() { return Flag("--eliminate-local-multi-store"); }
Token CreateLocalRedundancyEliminationPass() { return Flag("--local-redundancy-elimination"); }
Token CreateLocalSingleBlockLoadStoreElimPass() { return Flag("--eliminate-local-single-block"); }
Token CreateLocalSingleStoreElimPass() { return Flag("--eliminate-local-single-store"); }
Token CreateLoopInvariantCodeMotionPass() { return Flag("--loop-invariant-code-motion"); }
Token CreateLoopPeelingPass() { return Flag("--loop-peeling"); }
Token CreateLoopUnswitchPass() { return Flag("--loop-unswitch"); }
Token CreateMergeReturnPass() { return Flag("--merge-return"); }
Token CreateOpExtInstWithForwardReferenceFixupPass() { return Flag("--fix-opextinst-opcodes"); }
Token CreatePrivateToLocalPass() { return Flag("--private-to-local"); }
Token CreateRedundancyEliminationPass() { return Flag("--redundancy-elimination"); }
Token CreateRelaxFloatOpsPass() { return Flag("--relax-float-ops"); }
Token CreateRemoveDontInlinePass() { return Flag("--remove-dont-inline"); }
Token CreateRemoveDuplicatesPass() { return Flag("--remove-duplicates"); }
Token CreateRemoveUnusedInterfaceVariablesPass() { return Flag("--remove-unused-interface-variables"); }
Token CreateReplaceDescArrayAccessUsingVarIndexPass() { return Flag("--replace-desc-array-access-using-var-index"); }
Token CreateReplaceInvalidOpcodePass() { return Flag("--replace-invalid-opcode"); }
Token CreateResolveBindingConflictsPass() { return Flag("--resolve-binding-conflicts"); }
Token CreateSSARewritePass() { return Flag("--ssa-rewrite"); }
Token CreateSimplificationPass() { return Flag("--simplify-instructions"); }
Token CreateSplitCombinedImageSamplerPass() { return Flag("--split-combined-image-sampler"); }
Token CreateSpreadVolatileSemanticsPass() { return Flag("--spread-volatile-semantics"); }
Token CreateStrengthReductionPass() { return Flag("--strength-reduction"); }
Token CreateStripDebugInfoPass() { return Flag("--strip-debug"); }
Token CreateStripNonSemanticInfoPass() { return Flag("--strip-nonsemantic"); }
Token CreateStripReflectInfoPass() { return Flag("--strip-reflect"); }
Token CreateTrimCapabilitiesPass() { return Flag("--trim-capabilities"); }
Token CreateUnifyConstantPass() { return Flag("--unify-const"); }
Token CreateUpgradeMemoryModelPass() { return Flag("--upgrade-memory-model"); }
Token CreateVectorDCEPass() { return Flag("--vector-dce"); }
Token CreateWorkaround1209Pass() { return Flag("--workaround-1209"); }
Token CreateWrapOpKillPass() { return Flag("--wrap-opkill"); }
// clang-format on

// Khronos defines these three as empty.
Token CreateNullPass() { return Nothing(); }
Token CreatePropagateLineInfoPass() { return Nothing(); }
Token CreateRedundantLineInfoElimPass() { return Nothing(); }

Token CreateAggressiveDCEPass() { return CreateAggressiveDCEPass(false); }

Token CreateAggressiveDCEPass(bool preserve_interface) {
  return CreateAggressiveDCEPass(preserve_interface, false);
}

Token CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs) {
  const char* const dead_code = "--eliminate-dead-code-aggressive";
  if (!remove_outputs) return TokenOf({{dead_code}, preserve_interface});
  return TokenOf(
      {{dead_code, "--remove-unused-interface-variables", dead_code}, preserve_interface});
}

Token CreateAnalyzeLiveInputPass(IdSet* locations, IdSet* built_ins) {
  rs::Step step{{"--analyze-live-input"}};
  step.fills = {locations, built_ins};
  return TokenOf(step);
}

Token CreateEliminateDeadOutputStoresPass(IdSet* locations, IdSet* built_ins) {
  rs::Step step{{"--eliminate-dead-output-stores"}};
  step.reads = {locations, built_ins};
  return TokenOf(step);
}

Token CreateEliminateDeadInputComponentsPass() {
  return TokenOf({{"--eliminate-dead-input-components", "--eliminate-dead-input-members"}});
}

Token CreateConvertToSampledImagePass(const std::vector<opt::DescriptorSetAndBinding>& places) {
  return ListFlag("--convert-to-sampled-image", places,
                  [](const auto& place) { return Text(place.descriptor_set, ':', place.binding); });
}

Token CreateLoopFissionPass(size_t threshold) { return Flag(Text("--loop-fission=", threshold)); }

Token CreateLoopFusionPass(size_t registers) { return Flag(Text("--loop-fusion=", registers)); }

Token CreateLoopUnrollPass(bool fully, int factor) {
  return Flag(fully ? "--loop-unroll" : Text("--loop-unroll-partial=", factor));
}

Token CreateModifyMaximalReconvergencePass(bool add) {
  return Flag(Text("--modify-maximal-reconvergence=", add ? "add" : "remove"));
}

Token CreateReduceLoadSizePass(double share) {
  return Flag(Text("--reduce-load-size=", std::fixed, std::setprecision(17), share));
}

Token CreateScalarReplacementPass(uint32_t limit) {
  return Flag(Text("--scalar-replacement=", limit));
}

Token CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::string>& values) {
  return ListFlag("--set-spec-const-default-value", values,
                  [](const auto& value) { return Text(value.first, ':', value.second); });
}

Token CreateSetSpecConstantDefaultValuePass(const std::unordered_map<uint32_t, rs::Words>& values) {
  return ListFlag("--set-spec-const-default-value", values, [](const auto& value) {
    std::string text = Text(value.first, ':');
    for (const uint32_t word : value.second) text += Text('!', word);
    return text;
  });
}

Token CreateStructPackingPass(const char* name, const char* rule) {
  return Flag(Text("--struct-packing=", name, ':', rule));
}

Token CreateSwitchDescriptorSetPass(uint32_t from, uint32_t to) {
  return Flag(Text("--switch-descriptorset=", from, ':', to));
}

}  // namespace spvtools
